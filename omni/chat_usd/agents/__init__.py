"""The agents: where the network, the model and the stage meet."""
