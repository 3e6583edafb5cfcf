"""The live service: wiring, scheduled jobs, the watchdog and the doctor."""
