"""The parts of race.py. Start at rows.py, which says what is raced and what Sluice must reach."""
