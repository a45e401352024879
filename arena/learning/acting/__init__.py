"""Playing games to make training data: environments, actors, opponents and the actor pool."""
