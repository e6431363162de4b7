#include "plugins/site_cache.hpp"

#include "plugins/plugin.hpp"
#include "site/site_file.hpp"
#include "util/error.hpp"

namespace mortise::plugin {

std::shared_ptr<const ShapeIndex> SiteCache::current(const std::filesystem::path& file) {
    const std::scoped_lock lock(mutex_);
    if (watch_.has_changed(file))
        guarded([&] { index_ = std::make_shared<const ShapeIndex>(load_site(file)); });
    if (!index_)
        throw Error("no job can be placed until an administrator mends {}: see slurmctld's log",
                    file.string());
    return index_;
}

} // namespace mortise::plugin
