"""Classification as a part of a project. The method itself is the stage `classify`."""
