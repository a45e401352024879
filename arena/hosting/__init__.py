"""Running other people's agents: snapshots, processes, limits and the sandbox.

`programs.prepare` turns a spec into a `Program`, and `host.Host` seats it. An agent's process
imports `boot`, `serving`, `loading` and `program`, which need the standard library alone.
"""
