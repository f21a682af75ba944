// Names this browser to the server with every request, so that its work is found again after a reload.
(() => {
  const KEY = "ittsdemo-visitor";
  let token = Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
  try {
    token = localStorage.getItem(KEY) ?? token;
    localStorage.setItem(KEY, token);
  } catch {
    // Some browsers refuse storage to a frame. Its history still outlasts the reload after a lost connection.
    token = history.state?.[KEY] ?? token;
    history.replaceState({ [KEY]: token }, "");
  }
  const send = window.fetch;
  window.fetch = (resource, options) => {
    const request = new Request(resource, options);
    if (request.url.startsWith(`${window.gradio_config.root}/gradio_api/`)) request.headers.set("x-ittsdemo-visitor", token);
    return send(request);
  };
})();
