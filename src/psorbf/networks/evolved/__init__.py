"""A small network whose units the swarm places. The equations are those of docs/evolved.md."""
