from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit

from preflab import catalog
from preflab.study.run import Run
from preflab_ui.models.form import SpecForm
from preflab_ui.results.next_steps import on_the_same_data
from tests.choice.extension_studies import nested_answers
from tests.choice.varying_studies import ROLES
from tests.pack.test_pack import study_with
from tests.support import cached_example, column


def test_nests_are_set_and_named_in_the_form(driver):
    study = study_with(nested_answers(1, 20, [None] * 4, {}))
    driver.session.start_afresh(study, None)
    spec = catalog.analysis("nested-logit").spec_type.parse(ROLES | {"alternative": "option"})
    driver.session.form_wanted.emit("nested-logit", {"data": next(iter(study.items))}, spec)
    for option, nest in zip("ABCD", ("New nest", "Nest 1", "New nest", "Nest 2"), strict=True):
        driver.choose(driver.find(QComboBox, f"Nest of {option}"), nest)
    driver.type(name := driver.find(QLineEdit, "Name of Nest 1"), "Branded")
    driver.qtbot.keyClick(name, Qt.Key.Key_Return)
    driver.choose(driver.find(QComboBox, "Nest of C"), "Branded")
    driver.choose(driver.find(QComboBox, "Nest of D"), "On its own")
    assert driver.find(SpecForm).spec.nests == {"Branded": ("A", "B", "C")}


def test_one_click_checks_the_shape_and_another_refits(driver):
    example = cached_example("check-shape")
    run = example.all(Run)[0]
    roles = run.spec.model_dump(exclude={"classes", "random"})
    driver.show_study(study_with(example.data(run.sources["data"]), ("conditional-logit", roles)))
    driver.click("Check the shape")
    driver.click("Refit and compare")
    driver.wait(lambda: len(driver.session.study.all(Run)) == 3)
    _, check, better = driver.session.study.all(Run)
    assert column(check.result(), "shape", "finding") == ["No clear bend", "Not straight"]
    assert (better.analysis, better.spec.numeric) == ("conditional-logit", ("hba1c_fall",))
    results = driver.window.workspace("results")
    driver.wait(lambda: len(results.page.run_ids) == 2)
    assert column(results.page.result, "likelihood_ratio", "p")[0] < 0.001


def test_the_form_after_a_first_model_shows_that_every_weight_varies(driver):
    driver.show_study(
        study_with(nested_answers(1, 20, [None] * 4, {}), ("conditional-logit", ROLES))
    )
    study = driver.session.study
    on_the_same_data(study, study.all(Run)[0], "mixed-logit").open(driver.session)
    assert driver.find(SpecForm).spec.random == dict.fromkeys(("cost", "risk", "route"), "normal")
