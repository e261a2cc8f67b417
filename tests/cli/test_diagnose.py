def test_the_advice_can_be_passed_to_train(cli):
    training = ["train", "table.csv", "--target", "y", "--out", "model", "--set", "recipe=paper"]
    cli(*training, "--set", "specificity=300")
    advice = " ".join(cli("diagnose", "model", "table.csv").out.split())
    assert advice.startswith("s = 300 is too high")
    cli(*training, *advice.removesuffix(".").split()[-2:])
    assert "looks healthy" in cli("diagnose", "model", "table.csv").out
