# An array that finishes, and a job that is killed. The argument is the job template.
library(batchtools)
registry <- makeRegistry("registry", seed = 1)
registry$cluster.functions <- makeClusterFunctionsTORQUE(commandArgs(trailingOnly = TRUE))
batchMap(function(n) if (n > 4) Sys.sleep(1000) else n * n, 1:5)

submitJobs(data.frame(job.id = 1:4, chunk = 1), list(chunks.as.arrayjobs = TRUE))
stopifnot(waitForJobs(1:4, sleep = 0.5), length(getLog(4)) > 0)
submitJobs(5)
while (nrow(findRunning(5)) == 0) Sys.sleep(0.2)
cat(reduceResults(`+`, 1:4), killJobs(5)$killed, "\n")
