"""Running other people's agents.

`packaging` turns a spec into a `Program`, and `host.Host` gives it a seat from `seats`. `process`
is the host's side of an agent's process, and `runtime` the agent's, which needs the standard
library alone.
"""
