"""The hooks, the registry, and looking up learners, families and schedules by name."""
