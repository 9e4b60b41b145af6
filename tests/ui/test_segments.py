from preflab.study.run import Run
from tests.support import cached_example, column


def test_named_classes_are_added_to_the_data(driver):
    study = cached_example("latent-class-analysis")
    run = study.all(Run)[-1]
    run = run.replace(view=run.view.changed({"name:3:1": "Busy"}))
    driver.show_study(study.put(run))
    driver.window.workspace("results").page.open_section("Membership")
    driver.click("Add to the data")
    data_id = run.sources["data"]
    driver.wait(lambda: "class" in driver.session.study.data(data_id).names)
    saved = driver.session.study.data(data_id).column("class")
    assert [saved.text(row) for row in range(600)] == column(run.result(), "posteriors", "class")
    assert "Busy" in saved.texts
    assert not driver.session.study.is_stale(run)
