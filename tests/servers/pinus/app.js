// One Pinus connector on a free loopback port. CONNECTOR has JSON to add to its settings.
process.env.POMELO_LOGGER = "off";
process.argv.push("env=development", "id=connector-1", "serverType=connector", "frontend=true");
process.argv.push("host=127.0.0.1", "clientPort=0");
console.warn = () => {};
require("reflect-metadata");
const { pinus } = require("pinus");

const app = pinus.createApp({ base: __dirname });
app.set("connectorConfig", {
  connector: pinus.connectors.hybridconnector,
  distinctHost: true,
  checkClient: (type, version) => version !== "0.0.0",
  handshake: ({ user, sys }, done) => done(user.isBanned && new Error("banned"), { user, type: sys.type }),
  ...JSON.parse(process.env.CONNECTOR),
});
// Takes the place of the component that would look for a master, which a lone connector can do without.
app.load({ name: "__monitor__" });
app.start((error) => {
  if (error) throw error;
  const server = app.components.__connector__.connector.listeningServer;
  const announce = () => console.log(`listening on http://127.0.0.1:${server.address().port}`);
  if (server.listening) announce();
  else server.once("listening", announce);
});
