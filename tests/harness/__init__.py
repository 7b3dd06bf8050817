"""What the test suites share: the program under test, and scripted peers for faults."""
