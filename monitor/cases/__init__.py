"""The state machine of a case, the code that feeds it events, and the views of cases."""
