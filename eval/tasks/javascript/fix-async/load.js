export async function loadAll(ids, fetchUser) {
  const users = [];
  ids.forEach(async (id) => {
    users.push(await fetchUser(id));
  });
  return users;
}
