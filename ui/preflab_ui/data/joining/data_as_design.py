"""A design that was imported as data becomes a design when answers are joined to it."""

from collections.abc import Callable

from preflab.design.imported import imported_plan
from preflab.design.plan import DesignProvenance
from preflab.study.items import DataItem, DesignItem, new_id
from preflab.surveys.design_import.files import ImportedDesign, design_table
from preflab_ui.data.step_dialog import Target
from preflab_ui.design.import_dialog import DesignImportDialog


def make_design(target: Target, source: DataItem, then: Callable[[str], object]) -> None:
    """Asks which columns are which, adds the design, and calls `then` with its id."""
    session = target.session

    def add(imported: ImportedDesign) -> None:
        item = DesignItem(
            id=new_id(),
            name=session.study.unused_name(f"{source.name} (design)"),
            design=imported.design,
            plan=imported_plan(imported.design),
            provenance=DesignProvenance(notes=imported.notes),
        )
        session.edit(f"Add {item.name}", session.study.put(item))
        then(item.id)

    found = design_table(source.name, session.study.data(source.id))
    DesignImportDialog(target.parent, found).start(add)
