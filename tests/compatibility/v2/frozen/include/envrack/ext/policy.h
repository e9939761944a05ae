/* The contract of a policy: a component that plays the agent.
 *
 * It has the stages `reset`, `act` and `observe`, and runs only when the caller asks for its
 * action. So a caller that gives the actions itself gets the same numbers with a policy as without.
 *
 *   create   Asks for every action with ENVRACK_EDIT. It may read any signal, and finds each as the
 *            last step or reset left it. Its own signals are never observations, and no other
 *            component may read them.
 *   reset    Runs just before a lane's first `act` of an episode, or since the policy came in.
 *   act      Writes the next action over a copy of the last one, for lanes whose episode goes on.
 *            `step` counts the steps played so far. If it is asked again before a step, the host
 *            first puts its signals back as they were. Lane objects cannot be put back, so a
 *            policy that has them is not called again, and its first answer stands.
 *
 * Episodes never wait for a policy's `warm_at`, so all policies meet the same ones. It must cope
 * with an earlier time, and the host tells the user when that happens.
 */
#ifndef ENVRACK_EXT_POLICY_H
#define ENVRACK_EXT_POLICY_H

/* A constant that only a policy finds: the names of the observations, in the order of a flat row.
 * The actions are the signals flagged ENVRACK_SIGNAL_ACTION, in the order of `signal_at`. */
#define ENVRACK_POLICY_OBSERVATIONS "policy.observations"

#endif
