// What the plugins' fronts call, in libraries that lie beside them.
#pragma once

extern "C" {
#include <slurm/spank.h>

// libspank_mortise_impl.so
int mortise_check_blocks(const char* value);
int mortise_prepare_step(spank_t spank);
int mortise_prepare_task(spank_t spank);

// libcli_filter_mortise_impl.so
int mortise_filter_srun(void* options, int component);
int mortise_watch_salloc();

// job_submit_mortise.so
int mortise_check_launch(void* job, bool* takes_time);

// libspank_fpga_impl.so
int mortise_submit_image(spank_t spank, const char* image, unsigned component);
int mortise_name_step_image(const char* image, unsigned component);
int mortise_claim_cards(spank_t spank);
int mortise_prepare_cards(spank_t spank);
int mortise_prepare_card_task(spank_t spank);
int mortise_end_card_task(spank_t spank);
int mortise_release_cards(spank_t spank);
}
