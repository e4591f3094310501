export async function loadAll(ids, fetchUser) {
  return Promise.all(ids.map((id) => fetchUser(id)));
}
