"""The line of play that a compiled search expects: its principal variation."""

from arena.core.arrays import Int64Array
from arena.search.jit.decorators import inner_kernel, lean_kernel
from arena.search.mcts.tree import SOLVED, Tree, best_solved_child, find_node


@inner_kernel
def best_child(tree: Tree, index: int, worst_return: float) -> int:
    """The child that `SearchResult.best` would choose, or 0 if none has been visited."""
    node = tree.nodes[index]
    solved, most_visited, most = best_solved_child(tree, index)[0], 0, 0
    for child in range(node.first, node.first + node.count):
        if not tree.nodes[child].flags & SOLVED and tree.nodes[child].visits > most:
            most_visited, most = child, tree.nodes[child].visits
    if not solved or not most_visited or node.flags & SOLVED:
        return solved or most_visited
    proven = tree.nodes[solved].mean
    return (
        solved
        if proven > worst_return and proven >= tree.nodes[most_visited].mean
        else most_visited
    )


@lean_kernel
def follow(tree: Tree, action: int, worst_return: float, out: Int64Array) -> int:
    """Write the root's `action` and the best replies below it to `out`, and return how many."""
    out[0] = action
    index, length = max(find_node(tree, out[:1]), 0), 0
    while index and length < len(out):
        out[length] = tree.nodes[index].action
        length += 1
        index = best_child(tree, index, worst_return)
    return length
