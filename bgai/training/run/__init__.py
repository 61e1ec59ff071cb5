"""What keeps a run going: launching it, its folder, its workers and its machine."""
