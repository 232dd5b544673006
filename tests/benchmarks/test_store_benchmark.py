from importlib import import_module


def test_it_scores_batches_against_one_run(customers, tmp_path, capsys):
    rows = customers.head(300).rename({"customer_id": "id", "true_entity": "entity"})
    rows.drop("entity").write_csv(tmp_path / "a.csv")
    rows.select("id", "entity").write_csv(tmp_path / "truth.csv")
    import_module("store").main([str(tmp_path), "--only", "accuracy", "--batches", "3"])
    _, whole, found, _, _, unrecorded = capsys.readouterr().out.splitlines()[-1].strip("| ").split(" | ")
    assert min(float(whole), float(found)) > 0.9 and unrecorded == "0"
