"""Opens PrefLab's window."""

from preflab_ui.app import main

if __name__ == "__main__":
    main()
