"""The routes, by subject. Each is a thin call of the predictor, the runtime or the store."""
