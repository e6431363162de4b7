// Stands in for the config.h of Slurm's ./configure, which would slow every first build. From
// 22.05 to 26.05, no record in the headers that we include depends on what it finds.
#pragma once

// Call functions by their slurm_ names, which are all that libslurm exports.
#define USE_ALIAS 1

// Slurm's assertions call functions that only its debugging builds have.
#ifndef NDEBUG
#define NDEBUG
#endif
