import shiboken6
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget, QWidgetItem

from preflab_ui.widgets.focus import tab_in_reading_order


def test_tab_follows_the_layout_and_no_layout_item_is_left_wrapped(qtbot):
    def wrapped_items():
        return {id(own) for own in shiboken6.getAllValidWrappers() if isinstance(own, QWidgetItem)}

    qtbot.addWidget(page := QWidget())
    last, second, first = (QLineEdit(page) for _ in range(3))
    outer, inner = QVBoxLayout(page), QHBoxLayout()
    outer.addLayout(inner)
    inner.addWidget(first)
    inner.addWidget(second)
    outer.addWidget(last)
    before = wrapped_items()
    tab_in_reading_order(page)
    assert wrapped_items() <= before
    chain = [first]
    for _ in range(3):
        chain.append(chain[-1].nextInFocusChain())
    assert [widget for widget in chain if widget is not page] == [first, second, last]
