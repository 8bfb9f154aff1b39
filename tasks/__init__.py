"""One thin Prefect task per step: load, call `wsd_core`, publish, report progress."""
