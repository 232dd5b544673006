import shutil

import pytest

from onefold import Store


@pytest.fixture(scope="session")
def people(customers):
    return customers.drop("true_entity").sample(fraction=1, shuffle=True, seed=1)


@pytest.fixture(scope="session")
def loaded_file(people, tmp_path_factory):
    """Large enough that later rows are matched through stored keys."""
    path = tmp_path_factory.mktemp("store") / "people.db"
    with Store(path) as store:
        store.add(people.head(2400), id="customer_id", source="crm")
    return path


@pytest.fixture
def loaded(loaded_file, tmp_path):
    with Store(shutil.copy(loaded_file, tmp_path)) as store:
        yield store


@pytest.fixture
def empty(tmp_path):
    with Store(tmp_path / "new.db") as store:
        yield store


@pytest.fixture
def halves():
    """Two rows with little in common, and one that has the details of both."""
    name = {"first_name": "Ottilie", "last_name": "Quarrington"}
    first = {"birth_date": "1961-09-03", "phone": "617 555 0142"}
    second = {"street": "18 Larkspur Wynd", "zip": "02134", "email": "zq7781@example.org"}
    return (
        {"customer_id": "x1", **name, **first},
        {"customer_id": "x2", **name, "last_name": "Vandersloot", **second},
        {"customer_id": "x3", **name, **first, **second},
    )
