from importlib import import_module


def test_accuracy_counts_the_first_answers(shops, capsys):
    import_module("lookup").accuracy([shops])
    assert "| shops | 1.0000 |" in capsys.readouterr().out


def test_halving_removes_the_true_rows_of_half_of_the_inputs(shops):
    halved = import_module("lookup_sets").open_set(shops).halved()
    assert (halved.reference.height, halved.answerable.sum()) == (3, 1)
