"""The help pages: Markdown files, with each analysis's options added from its Spec."""

from functools import cache

from preflab import catalog
from preflab.core.spec import Hidden
from preflab_resources import resource

FIRST_PAGE = "getting-started"


@cache
def page_titles() -> dict[str, str]:
    """General pages first, then the analyses in the catalogue's order."""
    names = sorted(file.name.removesuffix(".md") for file in resource("help").iterdir())
    general = [name for name in names if name not in catalog.entries()]
    order = [FIRST_PAGE, *general, *(key for key in catalog.entries() if key in names)]
    return {name: _source(name).partition("\n")[0].removeprefix("# ") for name in order}


def _source(name: str) -> str:
    return resource("help", f"{name}.md").read_text(encoding="utf-8")


@cache
def page_text(name: str) -> str:
    if name not in catalog.entries():
        return _source(name)
    options = [
        f"- **{control.label}** (`{key}`). {control.help}"
        for key, control in catalog.analysis(name).spec_type.controls().items()
        if not isinstance(control, Hidden)
    ]
    heading = f'## Options\n\nIn a recipe, write `analysis = "{name}"` and the keys in brackets.'
    return "\n".join([_source(name), heading, "", *options])


def search(query: str) -> list[str]:
    words = query.casefold().split()
    return [name for name in page_titles() if all(w in page_text(name).casefold() for w in words)]
