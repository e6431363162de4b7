import pytest

from harness import EXAMPLES, running_cluster, scratch_folder
from torque import User


@pytest.fixture(scope="module")
def module_cluster(request):
    with running_cluster(getattr(request.module, "SITE", EXAMPLES / "blocks.toml")) as cluster:
        yield cluster


@pytest.fixture
def cluster(module_cluster):
    """An empty cluster of the module's SITE, or of the lab in examples/blocks.toml."""
    yield module_cluster
    module_cluster.clear()


@pytest.fixture
def folder():
    with scratch_folder() as path:
        yield path


@pytest.fixture
def user(cluster):
    """Somebody at the PBS commands of that cluster."""
    return User(cluster)
