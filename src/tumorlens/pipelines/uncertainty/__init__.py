"""How the prediction sets of a finished model hold on other cohorts."""
