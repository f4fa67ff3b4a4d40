"""What Kata does, for every door alike: chat, the shell, the dashboard and the agent's tools."""
