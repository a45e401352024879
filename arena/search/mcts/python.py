"""Monte Carlo tree search in plain Python, for every kind of game.

A node belongs to one player, and is found by what that player has observed. So chance needs no
nodes, simultaneous players choose apart (decoupled UCT), and under hidden information a node is an
information set that every sampled state shares (Cowling, Powley and Whitehouse, 2012).
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from math import exp, inf, log, sqrt
from random import Random
from time import perf_counter

from arena.core.agent import Turn
from arena.core.episode import draw_chance
from arena.core.errors import GameError
from arena.core.game import CHANCE, Game, State
from arena.core.game_properties import half_range
from arena.core.teams import team_returns, teams_of
from arena.search.mcts import FIRST_PLAY_PENALTY, MctsConfig, RootAction, SearchResult

# Roughly what a node costs, with the observation that is its key.
NODE_BYTES = 1_500
ACTION_BYTES = 100

SIMULTANEOUS_NOISE = 0.1
"""How often a simultaneous player tries an action at random, so that two do not correlate."""

Returns = Sequence[float]


@dataclass(slots=True, eq=False)
class Node:
    """One player's choice, with that player's returns from each action."""

    player: int
    actions: Sequence[int]
    visits: list[int]
    totals: list[float]
    proofs: dict[int, Returns]
    priors: list[float] | None = None
    outcome: Returns | None = None
    raw_value: float | None = None
    """The network's value, once it has been asked."""
    stops: int = 0
    """How many simulations have ended here, for want of priors."""

    def value(self, index: int) -> float:
        if index in self.proofs:
            return self.proofs[index][self.player]
        return self.totals[index] / max(self.visits[index], 1)

    def best_proof(self) -> Returns:
        return max(self.proofs.values(), key=lambda outcome: outcome[self.player])

    def root_actions(self) -> list[RootAction]:
        """The actions, with the likeliest first."""
        priors = self.priors or [0.0] * len(self.actions)
        return [
            RootAction(
                self.actions[index], self.visits[index], self.value(index), index in self.proofs
            )
            for index in sorted(range(len(priors)), key=lambda index: -priors[index])
        ]


@dataclass
class Descent:
    """One simulation's way down the tree."""

    state: State
    depth: int = 0
    choices: list[tuple[Node, int]] = field(default_factory=list)
    provable: int = 0
    """How many of the last choices lead to `state` with no chance and nothing hidden."""
    outcome: Returns | None = None
    leaves: list[Node] = field(default_factory=list)
    """The nodes of `state`'s actors, if they are new."""


class PythonSearch:
    """UCT, or PUCT with an evaluator. It runs on one thread, as more would only share the GIL."""

    def __init__(self, game: Game, settings: MctsConfig) -> None:
        self.game, self.settings = game, settings
        self.exploration = settings.exploration * half_range(game)
        self.worst, self.best = game.return_bounds
        self.teams = teams_of(game)
        self.proves = settings.solver and game.perfect_information
        # With nothing hidden a key starts with the step's number, so the tree has no cycles.
        self.nodes: dict[tuple[int, int, Hashable], Node] = {}
        self.rng = Random(0)
        self.steps = self.room = 0

    def run(self, turn: Turn, simulations: int, deadline: float) -> SearchResult:
        root = self.reuse_subtree(turn)
        batch = self.settings.batch if self.settings.evaluator else 1
        done = depth = 0
        while done < simulations and root.outcome is None and perf_counter() < deadline:
            descents: list[Descent] = []
            for _ in range(min(batch, simulations - done)):
                descents.append(self.descend(root, turn.sample_state()))
                if root in descents[-1].leaves:
                    break
            for descent, result in zip(descents, self.evaluate(descents, deadline), strict=True):
                self.back_up(descent, result)
                done, depth = done + (result is not None), max(depth, descent.depth)
        found = SearchResult(root.root_actions(), done, depth, root.outcome is not None)
        best = found.best(self.game.return_bounds)
        return replace(found, principal_variation=self.principal_variation(best, turn))

    def principal_variation(self, best: RootAction, turn: Turn) -> tuple[int, ...]:
        """The expected line of play. Under hidden information it is the first action alone."""
        line = [best.action]
        if self.game.perfect_information and len(turn.state.actors) == 1:
            state = turn.state.apply(best.action)
            while len(state.actors) == 1 and (actor := state.actors[0]) != CHANCE:
                node = self.nodes.get(self.key(len(line), actor, state.observe(actor), ()))
                if node is None or not any(node.visits):
                    break
                below = SearchResult(node.root_actions(), 0, 0, node.outcome is not None)
                line.append(below.best(self.game.return_bounds).action)
                state = state.apply(line[-1])
        return tuple(line)

    def reuse_subtree(self, turn: Turn) -> Node:
        """Drop the nodes of steps that are past, and return the root."""
        self.rng = Random(turn.rng.bit_generator.random_raw())
        self.steps = len(turn.history)
        # Under hidden information, the old nodes describe samples that have since been ruled out.
        keeps = self.settings.reuse and self.game.perfect_information
        kept = self.nodes.items() if keeps else ()
        self.nodes = {key: node for key, node in kept if key[0] >= self.steps}
        room = int(self.settings.memory_mb * 2**20)
        self.room = room - sum(map(_size, self.nodes.values()))
        key = self.key(0, turn.player, turn.observation, turn.legal_actions)
        if key not in self.nodes or self.room < room / 2:
            self.nodes, self.room = {}, room
            self.add(key, turn.player, turn.legal_actions)
        return self.nodes[key]

    def key(
        self, depth: int, player: int, observation: Hashable, legal: Sequence[int]
    ) -> tuple[int, int, Hashable]:
        if self.game.perfect_information:
            return self.steps + depth, player, observation
        return 0, player, (observation, *legal)

    def add(self, key: tuple[int, int, Hashable], player: int, legal: Sequence[int]) -> Node:
        count = len(legal)
        node = Node(player, self.rng.sample(list(legal), count), [0] * count, [0.0] * count, {})
        if self.room > 0:
            self.nodes[key] = node
            self.room -= _size(node)
        return node

    def descend(self, root: Node, state: State) -> Descent:
        descent = Descent(state)
        while actors := descent.state.actors:
            if descent.depth > self.game.max_steps:
                raise self.endless()
            state = descent.state
            if actors[0] == CHANCE:
                actions = [draw_chance(state, self.rng)]
            else:
                nodes = [self.find(root, descent, actor) for actor in actors]
                descent.outcome = nodes[0].outcome
                # At the root every simulation must choose, if it can, or it would teach nothing.
                if self.settings.evaluator:
                    descent.leaves = [node for node in nodes if node.priors is None]
                elif not descent.depth:
                    descent.leaves = []
                if descent.outcome is not None or descent.leaves:
                    return descent
                actions = [self.choose(node, descent, len(actors) > 1) for node in nodes]
            alone = len(actors) == 1 and actors[0] != CHANCE
            descent.provable = descent.provable + 1 if alone and self.proves else 0
            descent.state = state.apply(*actions)
            descent.depth += 1
        descent.outcome = team_returns(descent.state.returns, self.teams)
        return descent

    def find(self, root: Node, descent: Descent, actor: int) -> Node:
        if not descent.depth and actor == root.player:
            return root
        state = descent.state
        legal = () if self.game.perfect_information else state.legal_actions(actor)
        key = self.key(descent.depth, actor, state.observe(actor), legal)
        node = self.nodes.get(key)
        if node is None:
            node = self.add(key, actor, legal or state.legal_actions(actor))
            descent.leaves.append(node)
        return node

    def choose(self, node: Node, descent: Descent, simultaneous: bool) -> int:
        """Pick an action, and count it as some losses until its result comes."""
        if simultaneous and self.rng.random() < SIMULTANEOUS_NOISE:
            index = self.rng.randrange(len(node.actions))
        else:
            scores = self.scores(node)
            for index in node.proofs:
                scores[index] = -inf
            index = scores.index(max(scores))
        node.visits[index] += self.settings.virtual_loss
        node.totals[index] += self.settings.virtual_loss * self.worst
        descent.choices.append((node, index))
        return node.actions[index]

    def scores(self, node: Node) -> list[float]:
        count = sum(node.visits)
        if node.priors is None:
            weight = self.exploration * sqrt(log(count + 2))
            pairs = zip(node.totals, node.visits, strict=True)
            return [total / n + weight / sqrt(n) if n else inf for total, n in pairs]
        weight = self.exploration * sqrt(count + 1)
        untried = sum(node.totals) / max(count, 1) - FIRST_PLAY_PENALTY * (self.best - self.worst)
        return [
            (total / n if n else max(untried, self.worst)) + weight * prior / (1 + n)
            for total, n, prior in zip(node.totals, node.visits, node.priors, strict=True)
        ]

    def evaluate(self, descents: list[Descent], deadline: float) -> list[Returns | None]:
        """Each descent's result, or None if time ran out."""
        raw_values = iter(self.evaluate_leaves([each for each in descents if each.outcome is None]))
        weight = self.settings.rollout_weight if self.settings.evaluator else 1.0
        results: list[Returns | None] = []
        for descent in descents:
            result = descent.outcome
            if result is None:
                raw_value = next(raw_values, None)
                result = self.play_out(descent.state, deadline) if weight else raw_value
                if raw_value is not None and result is not None:
                    result = [a + weight * (b - a) for a, b in zip(raw_value, result, strict=True)]
            results.append(result)
        return results

    def evaluate_leaves(self, descents: list[Descent]) -> list[Returns]:
        """Set the leaves' priors when due, and return the network's value for each descent."""
        if self.settings.evaluator is None or not descents:
            return []
        import numpy as np

        settings, views, needs_priors, needs_value = self.settings, [], [], []
        for descent in descents:
            for node in descent.leaves:
                views.append(self.game.encode(descent.state.observe(node.player), node.player))
                needs_priors.append(node.stops >= settings.expansion_threshold or not descent.depth)
                needs_value.append(node.raw_value is None and settings.rollout_weight < 1)
                node.stops += 1
        encodings = np.stack(views).reshape(len(views), -1)
        wanted = encodings, np.array(needs_priors), np.array(needs_value)
        logits, values = settings.evaluate_leaves(*wanted, self.game.action_count)
        answers = zip(logits.tolist(), values.tolist(), needs_priors, needs_value, strict=True)
        middle, players = (self.best + self.worst) / 2, self.game.players
        raw_values: list[Returns] = []
        for descent in descents:
            known = {}
            for node in descent.leaves:
                row, value, sets_priors, sets_value = next(answers)
                if sets_priors:
                    node.priors = _softmax([row[action] for action in node.actions])
                node.raw_value = value if sets_value else node.raw_value
                known[node.player] = middle if node.raw_value is None else node.raw_value
            # The evaluator values the actors' teams alone. The others share what they gain or lose.
            for team in self.teams:
                if valued := [known[seat] for seat in team if seat in known]:
                    known |= dict.fromkeys(team, sum(valued) / len(valued))
            gain = sum(known.values()) - middle * len(known)
            others = middle - gain / max(players - len(known), 1)
            raw_values.append([known.get(player, others) for player in range(players)])
        return raw_values

    def play_out(self, state: State, deadline: float) -> Returns | None:
        draw = self.rng.random  # Twice as quick as `choice`, and uniform to one part in 2**53.
        for step in range(self.game.max_steps + 1):
            actors = state.actors
            if not actors:
                return team_returns(state.returns, self.teams)
            if step & 7 == 7 and perf_counter() > deadline:
                return None
            if len(actors) > 1:
                state = state.apply(*[self.rng.choice(state.legal_actions(one)) for one in actors])
            elif (actor := actors[0]) == CHANCE:
                state = state.apply(draw_chance(state, self.rng))
            else:
                legal = state.legal_actions(actor)
                state = state.apply(legal[int(draw() * len(legal))])
        raise self.endless()

    def back_up(self, descent: Descent, result: Returns | None) -> None:
        """Replace the losses counted on the way down with the result, or with nothing."""
        self.prove(descent)
        for node, index in reversed(descent.choices):
            node.visits[index] -= self.settings.virtual_loss
            node.totals[index] -= self.settings.virtual_loss * self.worst
            if result is None:
                continue
            node.visits[index] += 1
            node.totals[index] += result[node.player]
            # Above a proven choice that looks better, its outcome counts, as it would be played.
            if node.proofs and (proof := node.best_proof())[node.player] >= node.value(index):
                result = proof

    def prove(self, descent: Descent) -> None:
        outcome = descent.outcome
        for node, index in descent.choices[::-1][: descent.provable]:
            if outcome is None:
                return
            node.proofs[index] = outcome
            proof = node.best_proof()
            if proof[node.player] >= self.best or len(node.proofs) == len(node.actions):
                node.outcome = proof
            outcome = node.outcome

    def endless(self) -> GameError:
        return GameError(f"a simulation did not end within {self.game.max_steps} steps")


def _size(node: Node) -> int:
    return NODE_BYTES + ACTION_BYTES * len(node.actions)


def _softmax(logits: Sequence[float]) -> list[float]:
    highest = max(logits)
    weights = [exp(logit - highest) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]
