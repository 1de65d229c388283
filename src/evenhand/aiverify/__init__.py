"""The AI Verify side: the algorithm base class, the bundler and the result zip."""
