"""What the frozen `preflab` command runs."""

from preflab_ui.command import main

if __name__ == "__main__":
    main()
