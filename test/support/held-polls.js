/** A fault for the simulator. It puts off the polls of Compute's operations, so a create cannot get past its VM. */
export const heldPolls = {
  method: "GET",
  url: "/Microsoft.Compute/locations/",
  status: 429,
  code: "RetryableError",
  times: 100_000,
};
