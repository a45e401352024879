"""AlphaGo's supervised policy, rollout policy and value network."""
