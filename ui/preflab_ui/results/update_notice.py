"""What an update did, shown at the top of the window until it is dismissed."""

from dataclasses import replace

from preflab.core.problem import counted, quoted
from preflab.study.updating import Update
from preflab_ui.results.table_view import TableView
from preflab_ui.widgets.basics import button, label, row, stack
from preflab_ui.widgets.notices import Notice

_ROWS_IN_VIEW = 6
_SHOW = "Show what moved"


def show_update(notice: Notice, done: Update) -> None:
    updated = f"Updated {counted(len({refit.run_id for refit in done.refits}), 'result')}"
    if done.failures:
        problems = [
            replace(problem, cause=f"{name}: {problem.cause}")
            for name, own in done.failures.items()
            for problem in own[:1]
        ]
        notice.show_problems(f"{updated}. {quoted(done.failures)} could not be run again", problems)
    else:
        doubtful = any("Doubtful" in remark for remark in done.remarks)
        if done.worsened:
            updated += f". Read the new warnings of {quoted(done.worsened)}"
        notice.say("caution" if doubtful or done.worsened else "good", updated)
    for remark in done.remarks:
        notice.body.addWidget(label(remark, wrap=True, select=True))
    if done.changes is not None:
        view = TableView(done.changes, _ROWS_IN_VIEW)
        line = row(view, grow=view)
        line.addStretch(0)
        notice.body.addLayout(line)
        view.hide()  # until asked for, since it would take a third of a laptop's screen

        def toggle() -> None:
            view.setVisible(view.isHidden())
            more.setText(_SHOW if view.isHidden() else "Hide what moved")

        more = button(_SHOW, toggle, "link")
        copy = button("", view.copy, "quiet", "copy", name="Copy what moved")
        notice.buttons.addLayout(stack(row(more, copy), None))
