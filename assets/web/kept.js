// The Listen tab's controls in this browser's storage. A browser that refuses storage keeps nothing.
{
  save(values) {
    try {
      // The controls also change while the page starts, before what was kept has been read.
      if (window.ittsKept !== undefined) localStorage.setItem("ittsdemo-listen", JSON.stringify(values));
    } catch {}
  },
  load(values) {
    try {
      window.ittsKept ??= JSON.parse(localStorage.getItem("ittsdemo-listen"));
    } catch {}
    return (window.ittsKept ??= values);
  },
}
