"""Opening cases, moderators' actions, escalation, and the views of cases."""
