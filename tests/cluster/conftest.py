import pytest

from harness import EXAMPLES, running_cluster, scratch_folder
from torque import User


def pytest_collection_modifyitems(items):
    """test_simulate.py goes first: it waits for minutes, and would otherwise end the run alone."""
    items.sort(key=lambda item: item.path.name != "test_simulate.py")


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


@pytest.fixture(scope="module")
def browser():
    from browsing import Browser  # only these tests need Selenium
    with scratch_folder() as path:
        browser = Browser(path)
        yield browser
        browser.driver.quit()


@pytest.fixture
def url(cluster, browser):
    """Of the cluster's page, which is open, and must log no error."""
    from browsing import served
    with served(cluster) as address:
        browser.open(address)
        browser.errors()
        yield address
        assert browser.errors() == []
        browser.open("about:blank")
