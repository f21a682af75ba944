// Hands the server's state to the player.
function feed() {
  window.ittsState = props.value;
  dispatchEvent(new Event("itts:state"));
}
watch("value", feed);
feed();
