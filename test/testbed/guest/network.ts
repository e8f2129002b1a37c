/** Where the guest finds the host's forwarded loopback ports, each under its own number. */
export const HOST_FROM_GUEST = "10.0.2.100";
