// Downloads the first file that a status line links to.
(shown) => {
  const link = new DOMParser().parseFromString(shown, "text/html").querySelector("a[download]");
  if (link) document.importNode(link).click();
}
