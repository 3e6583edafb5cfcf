"""The live service: intake, the scoring loop, deliveries and scheduled jobs."""
