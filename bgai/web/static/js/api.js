// The server's JSON API.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function request(method, path, body) {
  const isFile = body instanceof Blob;
  const headers = body ? { "Content-Type": isFile ? "application/octet-stream" : "application/json" } : {};
  let response;
  try {
    response = await fetch(`/api/${path}`, { method, headers, body: isFile ? body : JSON.stringify(body) });
  } catch {
    throw new ApiError(0, "The server does not answer. Start bgai serve again: every confirmed turn is saved.");
  }
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new ApiError(response.status, answer.error ?? `The server failed (${response.status}).`);
  return answer;
}

export const get = (path) => request("GET", path);
export const post = (path, body = {}) => request("POST", path, body);
export const remove = (path) => request("DELETE", path);
