"""From a corpus and a config to a saved model. `run.train` is the way in."""
