"""The queues in front of the engine, and the loop that works through them."""
