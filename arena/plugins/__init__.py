"""The built-ins, registered through the same hooks and entry point as anyone's plugin."""

from arena.core.hooks import Factories, hookimpl


@hookimpl
def arena_games() -> Factories:
    return {
        "tic_tac_toe": "arena.plugins.games.tic_tac_toe.rules:TicTacToe",
        "connect_four": "arena.plugins.games.connect_four.rules:ConnectFour",
        "kalah": "arena.plugins.games.kalah.rules:Kalah",
        "gomoku": "arena.plugins.games.five_in_a_row.gomoku:Gomoku",
        "renju": "arena.plugins.games.five_in_a_row.renju:Renju",
        "chess": "arena.plugins.games.chess.factory:chess_game",
        "go": "arena.plugins.games.go.rules:Go",
        "kuhn_poker": "arena.plugins.games.poker.kuhn:KuhnPoker",
        "leduc_poker": "arena.plugins.games.poker.leduc:LeducPoker",
        "goofspiel": "arena.plugins.games.goofspiel:Goofspiel",
        "openspiel": "arena.plugins.bridges.openspiel:OpenSpielGame",
        "pettingzoo": "arena.plugins.bridges.pettingzoo.factory:pettingzoo_game",
        "textarena": "arena.plugins.bridges.textarena:TextArenaGame",
    }


@hookimpl
def arena_agents() -> Factories:
    return {
        "random": "arena.plugins.agents.random:RandomAgent",
        "human": "arena.plugins.agents.human:Human",
        "alphabeta": "arena.plugins.agents.alphabeta:AlphaBeta",
        "mcts": "arena.plugins.agents.mcts:Mcts",
        "policy": "arena.plugins.agents.policy:Policy",
        "a3c": "arena.plugins.agents.policy:A3c",
        "ppo": "arena.plugins.agents.policy:Ppo",
        "onnx": "arena.plugins.agents.onnx:Onnx",
        "alphazero": "arena.plugins.agents.alphazero:AlphaZero",
        "muzero": "arena.plugins.agents.muzero:MuZero",
        "rollout": "arena.plugins.agents.rollout:RolloutAgent",
        "tabular": "arena.plugins.agents.tabular:Tabular",
        "llm": "arena.plugins.agents.llm.agent:Llm",
        "engine": "arena.plugins.engines.engine:Engine",
        "openspiel_mcts": "arena.plugins.bridges.openspiel_mcts:OpenSpielMcts",
    }


@hookimpl
def arena_schedules() -> Factories:
    return {
        "round_robin": "arena.plugins.schedules.round_robin:RoundRobin",
        "gauntlet": "arena.plugins.schedules.gauntlet:Gauntlet",
        "swiss": "arena.plugins.schedules.swiss:Swiss",
        "knockout": "arena.plugins.schedules.knockout:Knockout",
        "adaptive": "arena.plugins.schedules.adaptive:Adaptive",
        "checkpoints": "arena.plugins.schedules.checkpoints:Checkpoints",
    }


@hookimpl
def arena_trainers() -> Factories:
    return {
        "a3c": "arena.learning.trainers.a3c.trainer:A3c",
        "ppo": "arena.learning.trainers.ppo:Ppo",
        "reinforce": "arena.learning.trainers.reinforce:Reinforce",
        "trpo": "arena.learning.trainers.trpo:Trpo",
        "dqn": "arena.learning.trainers.dqn.trainer:Dqn",
        "alphazero": "arena.learning.trainers.alphazero.trainer:AlphaZero",
        "muzero": "arena.learning.trainers.muzero.trainer:MuZero",
        "imitate": "arena.learning.trainers.alphago.imitate:Imitate",
        "rollout": "arena.learning.trainers.alphago.rollout_policy:RolloutPolicy",
        "value": "arena.learning.trainers.alphago.value:Value",
        "cfr": "arena.learning.trainers.cfr:Cfr",
    }


@hookimpl
def arena_record_formats() -> Factories:
    return {
        "jsonl": "arena.plugins.formats.jsonl:JsonLines",
        "pgn": "arena.plugins.formats.pgn:Pgn",
        "sgf": "arena.plugins.formats.sgf:Sgf",
        "csv": "arena.plugins.formats.csv:Csv",
        "psq": "arena.plugins.formats.psq:Psq",
        "rif": "arena.plugins.formats.rif:Rif",
    }
