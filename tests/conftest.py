import pytest

import onefold


@pytest.fixture(scope="session")
def customers():
    """A dirty customer list, with the truth in `true_entity`."""
    return onefold.generate(3000, seed=7)
